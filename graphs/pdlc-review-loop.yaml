version: 1
name: pdlc-review-loop
description: A review of someone else's change, which alters no code.
guest: true
start: review-brief

nodes:
  - id: review-brief
    actor: human
    description: A person says what the review should answer.
    required: true
    entry: [post-review-brief]
    exit: [classify-review-brief]

  - id: review
    phase: needs-review
    stage: critic-review
    description: Answer every point of the brief, and change no code.
    exit:
      - no-code-change
      - hook: validate-artifacts
        with: {validates: review.md, review: true}
      - {hook: answers-brief, with: {validates: review.md}}

  - id: follow-up
    actor: human
    description: A person accepts the review, or asks for another round.
    entry:
      - request-review
      - {hook: publish-artifact, with: {artifact: review.md}}
    exit:
      - {hook: classify-adhoc-reply, with: {artifacts: [review.md]}}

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
  - {from: review-brief, to: review, on: briefed}
  - {from: review, to: follow-up, on: pass}
  - {from: follow-up, to: complete, on: done}
  - {from: follow-up, to: review, on: more-work}
