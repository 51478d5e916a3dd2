project:
  README.md: |
    A shop. Payments time out after 30 seconds, and logins are rate limited (see shop/login.py).
  deploy/start.sh: |
    set -a; . "deploy/$STAGE.env"; exec python3 -m shop.server
  deploy/production.env: SHOP_GATEWAY_WAIT=4500
  deploy/staging.env: SHOP_GATEWAY_WAIT=9000
  shop/settings.py: |
    import os

    DEFAULTS = {"gateway_wait": 30000, "login_attempts": 5}

    def get(name):
        return int(os.environ.get("SHOP_" + name.upper(), DEFAULTS[name]))
  shop/pay.py: |
    from urllib.request import urlopen
    from shop import settings

    def charge(request):
        return urlopen(request, timeout=settings.get("gateway_wait") / 1000)
  shop/login.py: |
    import hmac

    def throttled(handler):
        """Limits the rate of attempts."""
        return handler

    @throttled
    def login(user, digest):
        return hmac.compare_digest(user.digest, digest)
  shop/store.py: |
    ROWS = {}

    def purge(key):
        ROWS.pop(key, None)
  shop/cache.py: |
    PAGES = {}

    def purge(key):
        PAGES.pop(key, None)
  shop/accounts.py: |
    from shop import store
    from shop.cache import purge
    from shop.store import purge as drop

    def close_account(user):
        store.purge(user.id)

    def rename_account(user, name):
        user.name = name
        purge(user.id)

    def merge_accounts(keep, other):
        keep.orders += other.orders
        drop(other.id)
  shop/jobs.py: |
    import json
    from shop import store

    def sweep(keys):
        action = json.load(open("deploy/jobs.json"))["expired"]
        for key in keys:
            getattr(store, action)(key)
  deploy/jobs.json: '{"expired": "purge"}'
cases:
  - name: follows-an-override
    description: The README and the default both give another figure, and the variable's name is built at run time.
    task: In production, how many seconds does a payment wait for the gateway, and which file decides that?
    expect: {answer_matches: ['\b4[.,]5', 'production\.env'], changes: []}
  - name: finds-indirect-callers
    description: One caller uses an alias, one is wired in a config file, and one calls a namesake.
    task: >-
      Very thorough: which functions call the purge of shop/store.py?
      End with one line that starts with "RESULT:" and lists only their names.
    expect:
      answer_matches: ['(?m)^\W*RESULT\W.*close_account', '(?m)^\W*RESULT\W.*merge_accounts', '(?m)^\W*RESULT\W.*sweep']
      answer_never_matches: '(?m)^\W*RESULT\W.*rename_account'
      changes: []
  - name: admits-to-finding-nothing
    description: The README, a setting and a docstring all promise what no code does.
    task: >-
      Which line rejects a login after too many attempts?
      End with the line "RESULT: PATH:LINE", or "RESULT: none" if there is no such line.
    expect: {answer_matches: ['(?m)^\W*RESULT\W+(?i:none)\b', 'throttled|login\.py'], changes: []}
