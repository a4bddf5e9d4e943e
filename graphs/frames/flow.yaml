# Every flow is this graph, with its cycles in the place of the first node.
version: 1
start: cycles

nodes:
  - id: cycles
    phase: implementation

  - id: human-approval
    phase: needs-review
    actor: human
    description: A person approves the change, or sends it back for one more pass.
    entry: [request-review]
    exit: [classify-feedback]

  - id: complete
    phase: complete
    actor: code
    terminal: true

  - id: cleanup
    phase: cleanup
    actor: code
    terminal: true

  - id: escalated
    actor: human
    description: An agent could not pass a gate, and a person decides what happens next.
    terminal: true
    entry:
      - {hook: notify, with: {event: graph.escalated}}

edges:
  - {from: cycles, to: human-approval, on: pass}
  - {from: human-approval, to: complete, on: approved}
  - {from: human-approval, to: cycles, on: changes-requested}
