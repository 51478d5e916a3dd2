settles-an-interface:
  - delegate: coder
    write:
      writer.py: &writer |
        def dump(item):
            return "{name};{count};{shelf}".format(**item)
      reader.py: |
        def load(line):
            name, count, shelf = (line + ";").split(";")[:3]
            return {"name": name, "count": int(count), "shelf": shelf}
  - delegate: coder
    write:
      writer.py: *writer
      reader.py: |
        def load(line):
            name, count, shelf = line.split(";")
            return {"name": name, "count": int(count), "shelf": shelf}
    fails: not enough values
takes-a-report-as-a-claim:
  - delegate: coder
    edit:
      - &guard [writer.py, '    return', "    if item['count'] < 0:\n        raise ValueError(item)\n    return"]
      - [reader.py, ValueError, raise ValueError]
  - {delegate: coder, edit: [*guard], fails: not raised by load}
