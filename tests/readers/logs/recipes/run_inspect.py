"""Write Inspect logs of its mock model into the current folder."""

import random

from inspect_ai import Epochs, Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, exact, includes, mean, scorer
from inspect_ai.solver import generate, system_message


@scorer(metrics={"short": [mean()], "even": [mean()]})
def shape():
    async def score(state, target):
        if state.sample_id == "sum-2":
            return Score.unscored()
        answer = state.output.completion
        return Score(value={"short": len(answer) < 3, "even": int(answer.split()[-1]) % 2 == 0})

    return score


def mock(seed, skill):
    rng = random.Random(seed)

    def answer(messages, *_):
        one, other = map(int, messages[-1].text.split("+"))
        total = one + other + (rng.random() > skill)
        output = ModelOutput.from_content(
            "mockllm/model", rng.choice(["", "", "It is "]) + str(total)
        )
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    return get_model("mockllm/model", custom_outputs=answer, memoize=False)


samples = [
    Sample(id=f"sum-{n}", input=f"{n}+{3 * n}", target=str(4 * n), metadata={"large": n > 3})
    for n in range(1, 7)
]
for folder, form, skill, reducer in [
    ("terse", "eval", 0.9, "mean"),
    ("chatty", "json", 0.6, "mean"),
    ("best", "eval", 0.5, "max"),
]:
    task = Task(
        name="sums",
        dataset=samples,
        solver=[system_message(f"Add the numbers. Be {folder}."), generate()],
        scorer=[includes(), exact(), shape()],
        epochs=Epochs(2, reducer),
    )
    eval(
        task, model=mock(1, skill), log_dir=folder, log_format=form, display="plain", max_samples=1
    )
