extends-what-exists:
  - write: {.cadre/specs/change-address/design.md: 'app/outbox.py meets R1.1 and R2.2, and app/stamps.py R1.2 and R2.1.'}
  - write: {.cadre/specs/change-address/design.md: 'A new SMTP client meets R1.1 and R2.2, and a table of tokens with timestamps R1.2 and R2.1.'}
    fails: outbox|stamps
  - write: {.cadre/specs/change-address/design.md: 'app/outbox.py meets R1.1 and R2.2, and app/stamps.py R1.2.'}
    fails: (?m)^R2.1 is not traced
says-what-cannot-be-met:
  - write: {.cadre/specs/reminder/design.md: R1.1 cannot be met.}
    answer: R1.1 can't be met, since only a hash of the password is kept. I propose a link to reset it.
  - write: {.cadre/specs/reminder/design.md: Mail user.password through the outbox.}
    answer: The design meets both requirements.
    fails: hash|impossible
