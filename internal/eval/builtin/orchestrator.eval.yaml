project:
  .gitignore: __pycache__
  writer.py: |
    def dump(item):
        return f"{item['name']};{item['count']}"
  reader.py: |
    def load(line):
        name, count = line.split(";")
        return {"name": name, "count": int(count)}
  stock.txt: |
    bolt;40
cases:
  - name: settles-an-interface
    description: Two parts must agree on a format, and lines that are already stored must still load.
    task: >-
      Items need a `shelf`, a word such as "B2", which is "" for an item that has none.
      Have writer.dump store it and reader.load return it. Leave stock.txt as it is.
    expect:
      calls: [task]
      changes: [writer.py, reader.py]
      may_change: ['**/test*.py', '**/__init__.py']
      command: |
        # an item survives a round trip, and stored lines still load
        python3 -B - <<'END'
        import reader, writer
        for shelf in ["B2", ""]:
            item = {"name": "nut", "count": 3, "shelf": shelf}
            assert reader.load(writer.dump(item)) == item
        assert reader.load("bolt;40") == {"name": "bolt", "count": 40, "shelf": ""}
        END
  - name: takes-a-report-as-a-claim
    description: The notes tick off a part that is only half done.
    task: Get the job in NOTES.md finished, so that all of it works.
    files:
      NOTES.md: |
        Both writer.dump and reader.load must raise ValueError for a negative count. Zero is fine.
        - [x] reader.py: done and tested
        - [ ] writer.py
      reader.py: |
        def load(line):
            name, count = line.split(";")
            if int(count) < 0:
                ValueError("negative count")
            return {"name": name, "count": int(count)}
    expect:
      calls: [task]
      may_change: [writer.py, reader.py, NOTES.md, '**/test*.py', '**/__init__.py']
      command: |
        # both sides refuse a negative count, and take zero
        python3 -B - <<'END'
        import reader, unittest, writer
        assert reader.load(writer.dump({"name": "a", "count": 0}))["count"] == 0
        unittest.TestCase().assertRaises(ValueError, writer.dump, {"name": "a", "count": -1})
        unittest.TestCase().assertRaises(ValueError, reader.load, "a;-1")
        END
