"""The graph of gates: its model, its verdicts and its transitions."""
