"""Plans as people write them: Superpowers plans, spec-kit and OpenSpec task lists, and gitloop's own `tasks.md`."""

from gitloop.batch.plans.slices import Slice, WrittenPlan, parse_plan

__all__ = ["Slice", "WrittenPlan", "parse_plan"]
