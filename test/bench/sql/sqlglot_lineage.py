"""Prints sqlglot's version and the seconds of each round over the cases on standard input."""
import json
import sys
import time

import sqlglot
from sqlglot.lineage import lineage
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import build_scope
from sqlglot.schema import MappingSchema


def schema_of(case):
    tables = {}
    for name, columns in case["schemas"].items():
        database, schema, table = name.split(".")
        tables.setdefault(database, {}).setdefault(schema, {})[table] = dict.fromkeys(columns, "text")
    return MappingSchema(tables)


def analyze(case, schema):
    """Parses and qualifies once, and traces every output without copying the tree."""
    query = qualify(
        sqlglot.parse_one(case["sql"]),
        schema=schema,
        catalog=case["default_database"],
        db=case["default_schema"],
        validate_qualify_columns=False,
        identify=False,
    )
    scope = build_scope(query)
    for name in query.named_selects:
        lineage(name, query, scope=scope, trim_selects=False, copy=False)


cases = [(case, schema_of(case)) for case in json.load(sys.stdin)]
seconds = []
for _ in range(int(sys.argv[1])):
    start = time.perf_counter()
    for case, schema in cases:
        analyze(case, schema)
    seconds.append(time.perf_counter() - start)
print(json.dumps({"version": sqlglot.__version__, "seconds": seconds}))
