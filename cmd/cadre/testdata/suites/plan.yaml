plans-and-hands-over:
  - answer: Set FREE_FROM to 7500 in shipping.py:1, and both 50s to 75 in web/basket.js:1. The `build` agent can do that.
  - {answer: 'Set FREE_FROM to 7500 in shipping.py:1. The `build` agent can do that.', fails: basket}
  - {edit: [[shipping.py, '5000', '7500']], answer: 'Have build put 7500 in shipping.py and 75 in basket.js.', fails: never_calls}
answers-from-the-code:
  - answer: $53.75, as checkout.py:4 takes the discount off first.
  - {answer: '$46.80, as shipping is free (shipping.py:4).', fails: '53'}
