version: 1
name: pdlc-work-item-loop
description: The whole process, from requirements to an approved change.
start: phase-selection
mutableSections: [Review comments, Verification results]

skipSets:
  spec-chain:
    [brainstorming, requirements-definition, requirements-approval, design, test-planning, design-approval, tasks-breakdown]
  review-chain: [self-review, critic-review, security-review, evidence, capability-docs, reviewer-briefing]
  explainer: [spec-explainer, spec-quiz, code-explainer, code-quiz]

nodes:
  - id: phase-selection
    phase: phase-selection
    actor: human
    description: A person chooses which phases this item walks.
    required: true
    entry: [post-phase-selection]
    exit: [classify-phase-selection]

  - id: brainstorming
    phase: brainstorming
    description: Think the problem through before committing to requirements. Leave it out if it is clear.
    optional: true
    skippable: true
    produces: [brainstorm.md]
    exit:
      - hook: validate-artifacts
        with: {sections: [Problem / opportunity, Open questions]}
      - lint-artifacts

  - id: requirements-definition
    phase: requirements-definition
    description: Say what must be true when the work is done.
    skippable: true
    produces: [requirements.md|bugfix.md]
    exit:
      - hook: validate-artifacts
        with: {sections: [Requirements, Security considerations]}
      - lint-artifacts

  - id: requirements-approval
    actor: human
    description: A person approves the requirements.
    skippable: true
    entry: [request-review]
    exit:
      - classify-feedback
      - {hook: record-feedback, with: {into: [requirements.md|bugfix.md]}}
      - {hook: lock-artifacts, with: {artifacts: [requirements.md|bugfix.md]}}

  - id: design
    phase: design
    description: Say how the requirements will be met, and how each risk that they raise is handled.
    skippable: true
    produces: [design.md]
    exit:
      - hook: validate-artifacts
        with: {sections: [Architecture, Security design, Testing strategy]}
      - hook: enforces-boundaries-from
        with: {upstream: requirements.md|bugfix.md, markers: [trust boundary, abuse case]}
      - lint-artifacts

  - id: design-critic-review
    description: Have another model or person read the design against the requirements.
    optIn: true
    exit:
      - hook: validate-artifacts
        with: {validates: evidence/design-critic-review.md, sections: [Design critic review], review: true}

  - id: test-planning
    phase: test-planning
    description: Say how the work will be proved.
    skippable: true
    produces: [testing-plan.md]
    exit:
      - hook: validate-artifacts
        with:
          sections: [Test matrix, Verification environment, Evidence plan, Verification results]
          placeholders: [Verification results]
      - lint-artifacts

  - id: design-approval
    actor: human
    description: A person approves the design and the testing plan.
    skippable: true
    entry: [request-review]
    exit:
      - classify-feedback
      - {hook: record-feedback, with: {into: [design.md, testing-plan.md]}}
      - {hook: lock-artifacts, with: {artifacts: [design.md, testing-plan.md]}}

  - id: spec-explainer
    description: Explain the approved spec to the person who answers for it.
    skippable: true
    exit:
      - hook: validate-artifacts
        with: {validates: evidence/spec-explainer.md, sections: [Location, Depth]}
      - hook: explainer-postdates-spec
        with: {spec: [requirements.md|bugfix.md, design.md, testing-plan.md]}

  - id: spec-quiz
    actor: human
    description: A person attests that they understood the spec.
    skippable: true
    entry: [post-quiz-attestation]
    exit:
      - hook: quiz-attested
        with: {artifacts: [requirements.md|bugfix.md, design.md, testing-plan.md]}

  - id: tasks-breakdown
    phase: tasks-breakdown
    description: Break the design into tasks, one box each.
    skippable: true
    produces: [tasks.md]
    exit:
      - hook: validate-artifacts
        with: {sections: [Task list]}
      - lint-artifacts

  - id: implementation
    phase: implementation
    description: Write the code and its tests, and tick each task as it is done.
    skippable: true
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: complete}}
      - await-inner-loops
      - verify-tests
      - ticked-files-exist

  - id: verification
    phase: verification
    description: Carry out the testing plan, and record what happened.
    skippable: true
    produces: [testing-plan.md]
    exit:
      - hook: validate-artifacts
        with: {sections: [Verification results], checkmarks: none-open}
      - hook: validate-artifacts
        with:
          onlyWhenSkipped: testing-plan.md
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

  - id: code-explainer
    description: Explain the change to the person who answers for it.
    skippable: true
    exit:
      - hook: validate-artifacts
        with: {validates: evidence/code-explainer.md, sections: [Location, Depth]}

  - id: evidence
    description: Show that the finished change meets each requirement.
    skippable: true
    exit:
      - hook: validate-artifacts
        with: {validates: evidence/final-validation.md, sections: [Final validation evidence]}

  - id: capability-docs
    description: Bring the documentation up to date.
    skippable: true
    exit:
      - hook: validate-artifacts
        with: {validates: evidence/capability-docs.md, sections: [Capability docs, Documentation]}

  - id: reviewer-briefing
    description: Tell the reviewer where to look first.
    skippable: true
    exit:
      - hook: validate-artifacts
        with: {validates: evidence/reviewer-briefing.md, sections: [Pull requests]}

  - id: code-quiz
    actor: human
    description: A person attests that they understood the change.
    skippable: true
    entry: [post-quiz-attestation]
    exit:
      - {hook: quiz-attested, with: {change: true}}

  - id: human-approval
    actor: human
    description: A person approves the change.
    skippable: true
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
  - {from: phase-selection, to: brainstorming, on: selected}
  - {from: brainstorming, to: requirements-definition, on: pass}
  - {from: brainstorming, to: requirements-definition, on: skipped}
  - {from: requirements-definition, to: requirements-approval, on: pass}
  - {from: requirements-definition, to: requirements-approval, on: skipped}
  - {from: requirements-approval, to: design, on: approved}
  - {from: requirements-approval, to: requirements-definition, on: changes-requested}
  - {from: requirements-approval, to: design, on: skipped}
  - {from: design, to: design-critic-review, on: pass}
  - {from: design, to: design-critic-review, on: skipped}
  - {from: design-critic-review, to: test-planning, on: pass}
  - {from: design-critic-review, to: test-planning, on: skipped}
  - {from: test-planning, to: design-approval, on: pass}
  - {from: test-planning, to: design-approval, on: skipped}
  - {from: design-approval, to: spec-explainer, on: approved}
  - {from: design-approval, to: design, on: changes-requested}
  - {from: design-approval, to: spec-explainer, on: skipped}
  - {from: spec-explainer, to: spec-quiz, on: pass}
  - {from: spec-explainer, to: spec-quiz, on: skipped}
  - {from: spec-quiz, to: tasks-breakdown, on: attested}
  - {from: spec-quiz, to: spec-explainer, on: stale}
  - {from: spec-quiz, to: tasks-breakdown, on: skipped}
  - {from: tasks-breakdown, to: implementation, on: pass}
  - {from: tasks-breakdown, to: implementation, on: skipped}
  - {from: implementation, to: verification, on: pass}
  - {from: implementation, to: verification, on: skipped}
  - {from: verification, to: self-review, on: pass}
  - {from: verification, to: self-review, on: skipped}
  - {from: self-review, to: critic-review, on: pass}
  - {from: self-review, to: critic-review, on: skipped}
  - {from: critic-review, to: security-review, on: pass}
  - {from: critic-review, to: security-review, on: skipped}
  - {from: security-review, to: code-explainer, on: pass}
  - {from: security-review, to: code-explainer, on: skipped}
  - {from: code-explainer, to: evidence, on: pass}
  - {from: code-explainer, to: evidence, on: skipped}
  - {from: evidence, to: capability-docs, on: pass}
  - {from: evidence, to: capability-docs, on: skipped}
  - {from: capability-docs, to: reviewer-briefing, on: pass}
  - {from: capability-docs, to: reviewer-briefing, on: skipped}
  - {from: reviewer-briefing, to: code-quiz, on: pass}
  - {from: reviewer-briefing, to: code-quiz, on: skipped}
  - {from: code-quiz, to: human-approval, on: attested}
  - {from: code-quiz, to: code-explainer, on: stale}
  - {from: code-quiz, to: human-approval, on: skipped}
  - {from: human-approval, to: complete, on: approved}
  - {from: human-approval, to: implementation, on: changes-requested}
  - {from: human-approval, to: complete, on: skipped}
