conversations: [{replies: [{text: refund.py looks fine., times: -1}]}]
