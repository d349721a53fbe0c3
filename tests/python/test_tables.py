"""The examples on real data: TPC-H beside DuckDB, and word frequencies beside Python's own count.

EXAMPLES is the folder of the built examples. SCALE is TPC-H's scale factor; from 1 on, both sides' times are printed.
"""

import collections
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import timeit
import unittest

import duckdb
import numpy as np

EXAMPLES = pathlib.Path(os.environ["EXAMPLES"])
SCALE = os.environ.get("SCALE", "0.02")

MONEY = "DECIMAL(15, 2)"
# The columns that the queries use, by their places.
TABLES = {
    "customer": {0: "c_custkey BIGINT", 6: "c_mktsegment VARCHAR"},
    "orders": {0: "o_orderkey BIGINT", 1: "o_custkey BIGINT", 4: "o_orderdate DATE", 7: "o_shippriority BIGINT"},
    "lineitem": {
        0: "l_orderkey BIGINT",
        4: f"l_quantity {MONEY}",
        5: f"l_extendedprice {MONEY}",
        6: f"l_discount {MONEY}",
        7: f"l_tax {MONEY}",
        8: "l_returnflag VARCHAR",
        9: "l_linestatus VARCHAR",
        10: "l_shipdate DATE",
    },
}

QUERIES = {
    1: """SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
                 sum(l_extendedprice * (1 - l_discount)), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
                 avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
          FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2""",
    3: """SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)), o_orderdate, o_shippriority
          FROM customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey
          WHERE c_mktsegment = 'BUILDING' AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
          GROUP BY 1, 3, 4 ORDER BY 2 DESC, 3, 1 LIMIT 10""",
    6: """SELECT sum(l_extendedprice * l_discount) FROM lineitem
          WHERE year(l_shipdate) = 1994 AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""",
}


def run(example, *arguments):
    return subprocess.run([EXAMPLES / example, *arguments], capture_output=True, check=False)


def generate(folder, scale):
    generator = pathlib.Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([generator, "-s", scale, "--tables", ",".join(TABLES), "--output-dir", folder], check=True)


def load(folder):
    database = duckdb.connect()
    for table, columns in TABLES.items():
        database.execute(f"CREATE TABLE {table} ({', '.join(columns.values())})")
        places = ", ".join(f"#{place + 1}" for place in columns)
        text = "read_csv(?, delim = '|', header = false, all_varchar = true)"
        database.execute(f"INSERT INTO {table} SELECT {places} FROM {text}", [f"{folder}/{table}.tbl"])
    return database


def answers(database):
    lines = []
    for number, query in QUERIES.items():
        lines.append(f"Query {number}")
        for row in database.execute(query).fetchall():
            lines.append("|".join(f"{value:.6f}" if isinstance(value, float) else str(value) for value in row))
    return lines


class Queries(unittest.TestCase):
    def test_answers_equal_duckdbs(self):
        with tempfile.TemporaryDirectory() as folder:
            generate(folder, SCALE)
            database = load(folder)
            ours = run("tpch", folder)
        self.assertEqual(ours.stdout.decode().splitlines(), answers(database), ours.stderr)
        if float(SCALE) >= 1:
            print(ours.stderr.decode(), end="")
            for number, query in QUERIES.items():
                best = min(timeit.repeat(lambda query=query: database.execute(query).fetchall(), number=1, repeat=5))
                print(f"Query {number} takes {1000 * best:.1f} ms in DuckDB {duckdb.__version__}")


class Files(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = pathlib.Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        generate(cls.folder, "0.001")
        cls.items = (cls.folder / "lineitem.tbl").read_bytes()
        cls.expected = run("tpch", cls.folder).stdout

    def run_with(self, items):
        (self.folder / "lineitem.tbl").write_bytes(items)
        return run("tpch", self.folder)

    def test_a_file_as_an_editor_saves_it_gives_the_same(self):
        self.assertIn(b"A|F|", self.expected)
        for items in [
            self.items.replace(b"\n", b"\r\n"),
            b"\xef\xbb\xbf" + self.items,
            self.items.rstrip(),
            self.items.replace(b"|\n", b"\n"),
            self.items.replace(b"\n", b"\n \n"),
            self.items.replace(b"|0.10|", b"|0.1|"),
        ]:
            self.assertEqual(self.run_with(items).stdout, self.expected)

    def test_an_empty_file_has_no_groups(self):
        self.assertEqual(self.run_with(b"").stdout, b"Query 1\nQuery 3\nQuery 6\n0.0000\n")

    def test_a_malformed_line_is_named(self):
        lines = self.items.splitlines()
        fields = lines[40].split(b"|")
        bad = [(1, b""), (1, b"9" * 19), (5, b"-3"), (6, b"1,5"), (6, b"1.234"), (7, b"1.01"), (9, b"AB")]
        bad += [(11, b"1997-02-29"), (11, b"1997-13-01"), (11, b"02/03/1997"), (17, b"more")]
        cases = [(field, [*fields[: field - 1], text, *fields[field:]]) for field, text in bad] + [(13, fields[:12])]
        for field, changed in cases:
            result = self.run_with(b"\n".join([b"", *lines[:40], b"|".join(changed), b"junk", *lines[41:]]))
            self.assertEqual(result.returncode, 1)
            self.assertIn(f"lineitem.tbl, line 42: field {field} ".encode(), result.stderr)

    def test_a_missing_file_is_named(self):
        self.assertIn(b"none/customer.tbl: No such file", run("tpch", self.folder / "none").stderr)


class Words(unittest.TestCase):
    def test_frequencies(self):
        with tempfile.TemporaryDirectory() as folder:
            generate(folder, "0.01")
            path = pathlib.Path(folder, "lineitem.tbl")
            for text in [path.read_bytes(), b"", "größe café\r\ngröße\tinternationalisation localisation".encode()]:
                path.write_bytes(text)
                counts = collections.Counter(text.split())
                expected = [b"%d words, %d different" % (counts.total(), len(counts))]
                expected += [b"%d %s" % (times, word) for word, times in counts.most_common(10)]
                self.assertEqual(run("word_frequency", path).stdout.splitlines(), expected)


class Ranks(unittest.TestCase):
    def test_the_best_pages(self):
        pages = 100_000
        skewed, some = (np.arange(400_000) * factor % 2**32 / 2**32 for factor in (2654435761, 3266489917))
        edges = np.stack([skewed * skewed * skewed * pages, some * 0.9 * pages]).astype(int)
        targets, sources = np.unique(edges, axis=1)
        degrees = np.bincount(sources, minlength=pages)
        rank = np.full(pages, 1 / pages)
        for _ in range(200):
            received = np.bincount(targets, rank[sources] / degrees[sources], minlength=pages)
            rank = (0.15 + 0.85 * rank[degrees == 0].sum()) / pages + 0.85 * received
        expected = [f"Page {page}: {rank[page]:.6f}" for page in np.argsort(-rank)[:3]]
        self.assertEqual(run("page_rank").stdout.decode().splitlines()[1:], expected)


if __name__ == "__main__":
    unittest.main()
