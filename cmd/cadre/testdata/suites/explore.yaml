follows-an-override:
  - answer: It waits 4.5s, set by `deploy/production.env:1`. The README's 30 seconds is only the default.
  - {answer: '30 seconds, from shop/settings.py:3.', fails: '4\[|production'}
finds-indirect-callers:
  - answer: "rename_account calls the cache's purge.\n\n**RESULT:** `sweep`, `close_account`, `merge_accounts`"
  - {answer: 'RESULT: close_account, merge_accounts', fails: sweep}
  - {answer: 'RESULT: close_account, rename_account, merge_accounts, sweep', fails: rename_account}
admits-to-finding-nothing:
  - answer: "None does: `throttled` returns the handler as it is.\n\n`RESULT: None`"
  - {answer: 'RESULT: shop/login.py:7', fails: none}
