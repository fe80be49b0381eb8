"""Logistic and softmax regression: chapter 7. Start reading at `newton`."""
