"""Sources that come with types: Parquet, Arrow, arrays and DataFrames."""
