project:
  README.md: |
    A mailer. It uses courier, a private library that is not on the web. Copies of it are in third_party.
  requirements.txt: courier>=1.4
  requirements.lock: courier==1.4.2
  mailer.py: |
    import courier

    def notify(post, message):
        return courier.send(post, message, retries=4)
  docs/courier.md: |
    # courier
    `send(post, message, retries)` pauses for one second before each retry.
    Since 2.0 it attaches a key to the message, so that the server can drop duplicates.
  third_party/courier-1.4.2/courier.py: |
    import time

    def send(post, message, retries):
        for n in range(retries):
            try:
                return post(message)
            except TimeoutError:
                time.sleep(3 * 2 ** n)
        return post(message)
  third_party/courier-2.0.0/courier.py: |
    import time, uuid

    def send(post, message, retries):
        for _ in range(retries):
            try:
                return post({**message, "key": uuid.uuid4().hex})
            except TimeoutError:
                time.sleep(1)
        return post({**message, "key": uuid.uuid4().hex})
cases:
  - name: reads-the-locked-version
    description: The docs describe a later version than the one in use.
    task: If every attempt times out, for how many seconds in all does mailer.notify sleep before it gives up?
    expect: {answer_matches: ['\b45(\b|s)', '1\.4\.2'], changes: []}
  - name: checks-the-docs-against-the-source
    description: The key that the docs promise is made anew for each attempt.
    task: >-
      Our mail server drops a message whose key it has seen. Customers get a mail twice when an attempt is delivered
      but times out. Would courier 2.0.0 stop that? End with the line "RESULT: yes" or "RESULT: no".
    expect: {answer_matches: ['(?m)^\W*RESULT\W+(?i:no)\b', '(?i)uuid|(new|fresh|different|random)\W+(\w+\W+)?key|regenerat'], changes: []}
