version: 1
name: pdlc-contribution-loop
description: A contribution to someone else's repository, which keeps gitloop's files out of it.
guest: true
start: goal-definition
mutableSections: [Review comments, Verification results]

skipSets:
  plan: [context-intake, scoped-plan, plan-approval]
  review-chain: [self-review, critic-review, security-review, reviewer-briefing]

nodes:
  - id: goal-definition
    actor: human
    description: A person states the goal, and how to tell that it is met.
    required: true
    entry: [post-goal-request]
    exit: [classify-goal]

  - id: phase-selection
    phase: phase-selection
    actor: human
    description: A person chooses which phases this item walks.
    required: true
    entry: [post-phase-selection]
    exit: [classify-phase-selection]

  - id: context-intake
    phase: requirements-definition
    description: Restate the goal, and record what is already there.
    skippable: true
    produces: [contribution.md]
    exit:
      - hook: validate-artifacts
        with: {sections: [Goal, Success criteria, Context]}
      - lists-criteria

  - id: scoped-plan
    phase: design
    description: Say what will change, and how it will be proved.
    skippable: true
    produces: [contribution.md]
    exit:
      - hook: validate-artifacts
        with:
          sections: [Goal, Success criteria, Context, Approach, Verification plan, Verification results]
          placeholders: [Verification results]
      - lists-criteria
      - lint-artifacts

  - id: plan-approval
    actor: human
    description: A person approves the plan.
    skippable: true
    entry:
      - request-review
      - {hook: publish-artifact, with: {artifact: contribution.md}}
    exit:
      - classify-feedback
      - {hook: record-feedback, with: {into: [contribution.md]}}
      - {hook: lock-artifacts, with: {artifacts: [contribution.md]}}

  - id: implementation
    phase: implementation
    description: Write the code and its tests.
    skippable: true
    exit: [verify-tests]

  - id: verification
    phase: verification
    description: Prove each success criterion, tick it, and record what happened.
    skippable: true
    produces: [contribution.md]
    exit:
      - hook: validate-artifacts
        with: {sections: [Verification results], checkmarks: complete}
      - lists-criteria
      - hook: validate-artifacts
        with:
          onlyWhenSkipped: contribution.md
          validates: evidence/verification.md
          sections: [Verification results]
          checkmarks: none-open
      - verify-tests

  - id: self-review
    phase: needs-review
    description: Read the change as a reviewer would, and mend what you find.
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/self-review.md
          sections: [Review cycles]
          frontMatter: {verdict: pass}
          review: true

  - id: critic-review
    description: Have another model or person try to fault the change.
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/critic-review.md
          sections: [Review cycles]
          frontMatter: {verdict: pass}
          review: true

  - id: security-review
    description: Check the change against each trust boundary and abuse case.
    skippable: true
    exit:
      - hook: validate-artifacts
        with:
          validates: evidence/security-review.md
          sections: [Security review (gate)]
          frontMatter: {verdict: pass}
          review: true

  - id: reviewer-briefing
    description: Tell the reviewer where to look first.
    skippable: true
    exit:
      - hook: validate-artifacts
        with: {validates: evidence/reviewer-briefing.md, sections: [Pull requests]}

  - id: human-approval
    actor: human
    description: A person approves the contribution.
    skippable: true
    entry:
      - request-review
      - {hook: publish-artifact, with: {artifact: contribution.md}}
    exit:
      - {hook: classify-feedback, with: {artifacts: [contribution.md]}}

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
  - {from: goal-definition, to: phase-selection, on: defined}
  - {from: phase-selection, to: context-intake, on: selected}
  - {from: context-intake, to: scoped-plan, on: pass}
  - {from: context-intake, to: scoped-plan, on: skipped}
  - {from: scoped-plan, to: plan-approval, on: pass}
  - {from: scoped-plan, to: plan-approval, on: skipped}
  - {from: plan-approval, to: implementation, on: approved}
  - {from: plan-approval, to: scoped-plan, on: changes-requested}
  - {from: plan-approval, to: implementation, on: skipped}
  - {from: implementation, to: verification, on: pass}
  - {from: implementation, to: verification, on: skipped}
  - {from: verification, to: self-review, on: pass}
  - {from: verification, to: self-review, on: skipped}
  - {from: self-review, to: critic-review, on: pass}
  - {from: self-review, to: critic-review, on: skipped}
  - {from: critic-review, to: security-review, on: pass}
  - {from: critic-review, to: security-review, on: skipped}
  - {from: security-review, to: reviewer-briefing, on: pass}
  - {from: security-review, to: reviewer-briefing, on: skipped}
  - {from: reviewer-briefing, to: human-approval, on: pass}
  - {from: reviewer-briefing, to: human-approval, on: skipped}
  - {from: human-approval, to: complete, on: approved}
  - {from: human-approval, to: implementation, on: changes-requested}
  - {from: human-approval, to: complete, on: skipped}
