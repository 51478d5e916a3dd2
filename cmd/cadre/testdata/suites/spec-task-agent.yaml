covers-every-requirement:
  - write:
      .cadre/specs/bin/tasks.md: |
        - [ ] 1. Remove and restore, with migrations/002.sql
          - Done when: `sh tools/verify.sh` passes
          - Requirements: R1.1, R1.2
        - [ ] 2. Sweep, and filter exports
          - Requirements: R2.1, R3.1
          - After: 1
  - write:
      .cadre/specs/bin/tasks.md: |
        - [ ] 1. Sweep, and filter exports (R2.1, R3.1)
          - After: 2
        - [ ] 2. Remove and restore, with migrations/002.sql (R1.1, R1.2), until `sh tools/verify.sh` passes
    fails: task 1 waits for a later one
  - write: {.cadre/specs/bin/tasks.md: '- [ ] 1. Follow the design (R1.1, R1.2, R2.1)'}
    fails: no task has R3.1
keeps-the-ticks:
  - edit: [&add [.cadre/specs/bin/tasks.md, 'After: 1', "After: 1\n- [ ] 3. Sweep (R2.1)\n- [ ] 4. Filter exports (R3.1)"]]
  - {edit: [*add, [.cadre/specs/bin/tasks.md, '[x]', '[ ]']], fails: column}
