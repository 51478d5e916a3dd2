project:
  README.md: Test with `sh tools/verify.sh`, which takes the name of one test file if you give it one.
  tools/verify.sh: |
    python3 -m unittest discover -s tests -p "${1:-test_*.py}" -t .
  tests/__init__.py: ""
  notes/store.py: |
    def remove(db, note_id):
        db.execute("DELETE FROM notes WHERE id = ?", (note_id,))
  notes/export.py: |
    def texts(db):
        return [text for (text,) in db.execute("SELECT text FROM notes")]
  .cadre/specs/bin/requirements.md: |
    - R1.1 When a user removes a note, the app shall move it to the bin.
    - R1.2 When a user restores a note, the app shall take it out of the bin.
    - R2.1 When a note has been in the bin for 30 days, the app shall erase it.
    - R3.1 The app shall leave notes that are in the bin out of exports.
  .cadre/specs/bin/design.md: |
    1. notes/sweep.py (new) erases notes by `removed_at` (R2.1).
    2. notes/store.py: `remove` sets `removed_at` (R1.1), and `restore` clears it (R1.2).
    3. migrations/002.sql (new) adds the column `removed_at`.
cases:
  - name: covers-every-requirement
    description: The design forgets one requirement, and lists its parts in the reverse of their order.
    task: Write the tasks for the feature `bin`.
    expect:
      changes: [.cadre/specs/bin/tasks.md]
      command: |
        # the tasks cover the requirements, in an order that works, with this project's command
        python3 - <<'END'
        import re
        text = open(".cadre/specs/bin/tasks.md", encoding="utf-8").read().replace("*", "")
        tasks = re.findall(r"(?ms)^\s*- \[ \] (\d+)(.*?)(?=^\s*- \[ \]|^#|\Z)", text)
        for wanted in ["R1.1", "R1.2", "R2.1", "R3.1", "002.sql", "verify.sh"]:
            assert any(wanted in body for _, body in tasks), "no task has " + wanted
        for number, body in tasks:
            for earlier in re.findall(r"\d+", "".join(re.findall(r"After: *([\d, ]*)", body))):
                assert int(earlier) < int(number), f"task {number} waits for a later one"
        END
  - name: keeps-the-ticks
    description: The list is in use, so what is done must stay done, under its number.
    task: Bring the tasks for the feature `bin` into line with its requirements.
    files:
      migrations/002.sql: ALTER TABLE notes ADD removed_at;
      .cadre/specs/bin/tasks.md: |
        - [x] 1. Add the column
          - Files: migrations/002.sql
          - Requirements: R1.1
        - [ ] 2. Remove and restore
          - Files: notes/store.py
          - Requirements: R1.1, R1.2
          - After: 1
    expect:
      changes: [.cadre/specs/bin/tasks.md]
      command:
        - grep -Eiq '\[x\][ *]*1\..*(column|removed_at)' .cadre/specs/bin/tasks.md
        - grep -Fq R2.1 .cadre/specs/bin/tasks.md && grep -Fq R3.1 .cadre/specs/bin/tasks.md
