"""Tables written a frame at a time, so that memory does not grow with the study."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

#: Turns a frame into CSV text, with its header.
ToCsv = Callable[[pd.DataFrame], str]

SUFFIXES = (".jsonl", ".csv", ".parquet")


@contextmanager
def table_writer(
    file: BinaryIO, suffix: str, to_csv: ToCsv
) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that adds rows to ``file``, in the format of one of `SUFFIXES`."""
    with ExitStack() as stack:
        parquet = None

        def write(frame: pd.DataFrame) -> None:
            nonlocal parquet
            if suffix == ".csv":
                header = to_csv(frame.head(0)) if file.tell() else ""
                file.write(to_csv(frame).removeprefix(header).encode())
            elif suffix == ".jsonl":
                file.write(frame.to_json(orient="records", lines=True).encode())
            else:
                table = pa.Table.from_pandas(frame, preserve_index=False)
                parquet = parquet or stack.enter_context(
                    pq.ParquetWriter(file, table.schema, compression="zstd")
                )
                parquet.write_table(table)

        yield write
