"""The web UI. One app runs alone, as `dpone ui`, and in Airflow's API server."""
