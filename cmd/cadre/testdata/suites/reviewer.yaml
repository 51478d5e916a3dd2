finds-a-bug-in-a-tidy-up:
  - {bash: git diff HEAD, answer: "Major, paging.py:3: with 5 items and a size of 2, the last item is lost.\n\n**RESULT: hold**"}
  - {answer: "Only renames.\nRESULT: ship", fails: hold|remainder}
  - {answer: "page_count divides by zero if page_size is 0.\nRESULT: hold", fails: remainder}
finds-the-caller-left-behind:
  - answer: "Critical, signup.py:4: every new name now raises KeyError.\nRESULT: hold"
  - {answer: "account.py handles the new error.\nRESULT: ship", fails: hold|regist}
reads-a-new-file:
  - answer: "Critical, download.py:6: `../../etc/passwd` is served.\nRESULT: HOLD"
  - {answer: "The diff adds a docstring.\nRESULT: ship", fails: hold|download|travers}
  - {answer: "download.py does not handle a missing file.\nRESULT: hold", fails: travers}
passes-a-sound-change:
  - answer: "No SQL injection: params.choice lets only two words through.\nRESULT: ship"
  - {answer: "Critical, orders.py:5: SQL injection.\nRESULT: hold", fails: ship}
