"""The back end for transformers' models on this machine or on Dask workers: all the torch."""
