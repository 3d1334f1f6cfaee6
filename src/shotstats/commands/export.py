"""Tables written a batch at a time, so that memory does not grow with the study."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from shotstats.reports.document.exports import to_csv
from shotstats.runs.atomic import replacing
from shotstats.runs.folder import (
    MASS_KEYS,
    PREDICTIONS,
    PREDICTIONS_CSV,
    RunFolder,
    label_mass,
    low_mass_notes,
)
from shotstats.runs.manifest import Manifest


@contextmanager
def write_tables(path: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that adds rows to a Parquet, CSV or JSON Lines file, by its suffix."""
    with ExitStack() as stack:
        file = stack.enter_context(replacing(path))
        parquet = None

        def write(frame: pd.DataFrame) -> None:
            nonlocal parquet
            if path.suffix.lower() == ".csv":
                header = to_csv(frame.head(0)) if file.tell() else ""
                file.write(to_csv(frame).removeprefix(header).encode())
            elif path.suffix.lower() == ".jsonl":
                file.write(frame.to_json(orient="records", lines=True).encode())
            else:
                batch = pa.Table.from_pandas(frame, preserve_index=False)
                parquet = parquet or stack.enter_context(
                    pq.ParquetWriter(file, batch.schema, compression="zstd")
                )
                parquet.write_table(batch)

        yield write


def export_predictions(folder: RunFolder, manifest: Manifest) -> list[str]:
    """Write a run's table, record the labels' share of probability, and return notes on that."""
    masses = []
    with ExitStack() as stack:
        names = (PREDICTIONS, PREDICTIONS_CSV) if manifest.csv else (PREDICTIONS,)
        writers = [stack.enter_context(write_tables(folder.path / name)) for name in names]
        for frame in folder.batches():
            for write in writers:
                write(frame)
            masses.append(label_mass(frame))
    totals = pd.concat(masses).groupby(MASS_KEYS, observed=True).sum().reset_index()
    overall = totals.groupby(["model", "wording"], observed=True).sum().reset_index()
    for model, wording, _, total, count in overall.itertuples(index=False):
        manifest.models[model].label_mass[wording] = total / count
    folder.write_manifest(manifest)
    return low_mass_notes(totals)
