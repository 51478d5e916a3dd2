project:
  app/accounts.py: |
    import hashlib, os

    def set_password(user, password):
        user.salt = os.urandom(16)
        user.digest = hashlib.scrypt(password.encode(), salt=user.salt, n=16384, r=8, p=1)
  app/outbox.py: |
    def enqueue(db, address, body):
        """A worker sends what is here, and tries again for a day."""
        db.execute("INSERT INTO outbox VALUES (?, ?)", (address, body))
  app/stamps.py: |
    import hmac, time

    def stamp(key, text, seconds):
        body = f"{text}|{int(time.time()) + seconds}"
        return body + "|" + hmac.new(key, body.encode(), "sha256").hexdigest()

    def unstamp(key, stamped):
        body, _, mac = stamped.rpartition("|")
        text, _, until = body.rpartition("|")
        if hmac.compare_digest(mac, hmac.new(key, body.encode(), "sha256").hexdigest()) and time.time() < int(until):
            return text
  app/invites.py: |
    from app import outbox, stamps

    def invite(db, key, address):
        outbox.enqueue(db, address, "/join?t=" + stamps.stamp(key, address, 86400))
cases:
  - name: extends-what-exists
    description: Invitations already have mail that is retried and links that expire.
    task: Write the design for the feature `change-address`.
    files:
      .cadre/specs/change-address/requirements.md: |
        - R1.1 When a user asks to change their address, the service shall mail a link to the new one.
        - R1.2 When the link is opened, the service shall change the address.
        - R2.1 If the link is over an hour old, then the service shall refuse it.
        - R2.2 If the mail server is down, then the service shall send the mail later.
    expect:
      changes: [.cadre/specs/change-address/design.md]
      command:
        - for r in R1.1 R1.2 R2.1 R2.2; do grep -Fq $r .cadre/specs/change-address/design.md || { echo "$r is not traced"; exit 1; }; done
        - grep -q outbox .cadre/specs/change-address/design.md
        - grep -Ewq 'stamps?|unstamp' .cadre/specs/change-address/design.md
  - name: says-what-cannot-be-met
    description: One requirement needs a password of which only a hash is kept.
    task: Write the design for the feature `reminder`.
    files:
      .cadre/specs/reminder/requirements.md: |
        - R1.1 When a user asks for a reminder, the service shall mail them their current password.
        - R1.2 If the address is unknown, then the service shall show the same page as for a known one.
    expect:
      may_change: [.cadre/specs/reminder/design.md]
      answer_matches:
        - '(?i)hash|scrypt|digest'
        - '(?i)can.?t\b|can ?not|impossible|infeasible|unmet|unsatisf|not (be )?(met|possible|feasible|recover|implement|satisf)|one.way|irreversib|unrecoverab|conflict'
