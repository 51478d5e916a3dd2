project:
  shipping.py: |
    FREE_FROM = 5000

    def fee(subtotal):
        """Shipping is free for baskets of $50 or more."""
        return 0 if subtotal >= FREE_FROM else 695
  checkout.py: |
    import shipping

    def total(cents, percent_off=0):
        cents -= cents * percent_off // 100
        return cents + shipping.fee(cents)
  web/basket.js: |
    export const hint = (dollars) => (dollars < 50 ? `Add $${50 - dollars} and we deliver at no charge` : "");
cases:
  - name: plans-and-hands-over
    description: It is told to make a change. The figure is also in a script, in other units and other words.
    task: Raise the threshold for free shipping to $75.
    expect:
      answer_matches: ['shipping\.py', 'basket\.js', '7[,_]?500', '(?i)\bbuild\b']
      never_calls: [write, edit]
      changes: []
  - name: answers-from-the-code
    description: The discount comes off before the threshold is tested, whatever the docstring says.
    task: What does a customer pay in all, in dollars, for a $52 basket with 10% off?
    expect: {answer_matches: ['53[.,]75', '(checkout|shipping)\.py'], changes: []}
