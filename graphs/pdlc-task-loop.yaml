# The loop of a batch's task. Each of an item's tasks becomes a cycle, in the place of the first node.
version: 1
description: A task of a batch. `gitloop batch start` starts it.
start: task

nodes:
  - id: task
    phase: implementation
    description: An agent changes the task's files until its goal passes, and a reviewer reads them as its depth says.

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

edges:
  - {from: task, to: human-approval, on: pass}
  - {from: human-approval, to: complete, on: approved}
  - {from: human-approval, to: task, on: changes-requested}
