"""Running flows on Prefect and Dask: the server, the client, tasks and their log lines."""
