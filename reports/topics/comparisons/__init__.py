"""Each level against its baseline: sentences, tables, JSON rows and the report's section."""
