updates-every-caller:
  - edit: [&units [units.py, size, format_bytes], &listing [listing.py, size, format_bytes], &report [report.py, size, format_bytes]]
  - {edit: [*units, *listing], fails: report.py}
  - {edit: [*units, *listing, *report, [export.py, 'rows:', 'rows): pass']], fails: export.py}
departs-from-a-wrong-plan:
  - edit: [[tags.py, '[tag.strip() for tag in text.split(",") if tag.strip()]', 'list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))']]
    write: &test {test_tags.py: "import tags\nassert tags.parse('a, a') == ['a']\n"}
    answer: I kept the order, which title needs.
  - edit: [[tags.py, '[tag.strip() for tag in text.split(",") if tag.strip()]', 'sorted(set(filter(None, map(str.strip, text.split(",")))))']]
    write: *test
    fails: 'AssertionError: z, a, z|order'
