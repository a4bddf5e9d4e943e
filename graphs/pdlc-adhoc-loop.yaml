version: 1
name: pdlc-adhoc-loop
description: A small change with no spec, approved by a person.
start: work

nodes:
  - id: work
    phase: implementation
    description: Make the change.

  - id: review
    actor: human
    description: A person approves the change, or asks for more work.
    entry: [request-review]
    exit: [classify-adhoc-reply]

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
  - {from: work, to: review, on: pass}
  - {from: review, to: complete, on: done}
  - {from: review, to: work, on: more-work}
