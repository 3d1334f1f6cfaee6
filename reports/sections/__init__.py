"""The parts of the report: each turns results into blocks of the document."""
