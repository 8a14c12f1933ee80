"""A copy within one PostgreSQL database by hand: no checks, and no views or grants are kept."""

import sys

import psycopg

with psycopg.connect(sys.argv[1]) as connection:
    connection.execute("DROP TABLE IF EXISTS bare")
    connection.execute("CREATE TABLE bare AS SELECT * FROM events")
