version: 1
name: pdlc-pr-loop
description: One pull request of a work item that is delivered by several.
start: implementation

nodes:
  - id: implementation
    phase: implementation
    description: Write this pull request's part of the code, and its tests.
    exit: [verify-tests]

  - id: verification
    phase: verification
    description: Prove this pull request's part, and record what happened.
    exit:
      - hook: validate-artifacts
        with: {validates: evidence/verification.md, sections: [Verification results], checkmarks: none-open}
      - verify-tests

  - id: self-review
    phase: needs-review
    description: Read the change as a reviewer would, and mend what you find.
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/self-review.md
          sections: [Review cycles]
          frontMatter: {verdict: pass}
          review: true

  - id: critic-review
    description: Have another model or person try to fault the change.
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/critic-review.md
          sections: [Review cycles]
          frontMatter: {verdict: pass}
          review: true

  - id: security-review
    description: Check the change against each trust boundary and abuse case.
    required: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/security-review.md
          sections: [Security review (gate)]
          frontMatter: {verdict: pass}
          review: true

  - id: reviewer-briefing
    description: Tell the reviewer where to look first.
    exit:
      - hook: validate-artifacts
        with: {validates: evidence/reviewer-briefing.md, sections: [Pull requests]}

  - id: pr-approval
    actor: human
    description: A person approves this pull request.
    required: true
    entry: [request-review]
    exit: [classify-feedback]

  - id: complete
    phase: complete
    actor: code
    terminal: true

  - id: escalated
    actor: human
    description: An agent could not pass a gate, and a person decides what happens next.
    terminal: true
    entry:
      - {hook: notify, with: {event: graph.escalated}}

edges:
  - {from: implementation, to: verification, on: pass}
  - {from: verification, to: self-review, on: pass}
  - {from: self-review, to: critic-review, on: pass}
  - {from: critic-review, to: security-review, on: pass}
  - {from: security-review, to: reviewer-briefing, on: pass}
  - {from: reviewer-briefing, to: pr-approval, on: pass}
  - {from: pr-approval, to: complete, on: approved}
  - {from: pr-approval, to: implementation, on: changes-requested}
