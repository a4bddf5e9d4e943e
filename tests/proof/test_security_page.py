"""Each claim of docs/security.md, and the tests that hold it."""

import re
from hashlib import sha256
from pathlib import Path

from gitloop.keys.signing import sign
from gitloop.trust.joint_signatures import message_for, signature_file
from tests.support.batches import BatchRepo, task
from tests.support.proof import edit

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/security.md").read_text()
[BY_HAND] = re.findall(r"(?ms)^```sh\n(.*?)^```", PAGE)
GOOD = 'Good "gitloop" signature'
CLAIMS = {
    "P1": ["an_edit_that_git_would_carry_over_the_border_is_refused_and_the_hint_leads_on", "random_moves"],
    "P2": ["a_change_after_approval", "an_approval_survives_a_clean_merge_and_nothing_rides_on_it"],
    "P3": [
        "a_merge_that_would_drop_part_of_an_approval_is_refused",
        "a_later_approval_that_takes_an_edit_back_cannot_be_left_half_done",
    ],
    "P4": ["what_one_person_signed_in_two_items_has_one_signature", "one_key_under_two_names_is_not_a_quorum"],
    "P5": [
        "a_record_from_another_repository",
        "a_record_from_another_item",
        "a_key_added_in_the_same_change",
        "a_key_is_void_from_its_removal_within_one_push",
        "a_certificate_is_read_as_of_the_landing",
    ],
    "P6": [
        "a_hand_written_skip",
        "a_closing_record_written_by_hand",
        "after_a_force_commits_go_through_the_gate_stays_unmet_and_the_merge_rule_refuses",
    ],
    "P7": ["a_record_of_the_base_is_altered", "a_landed_item_used_again", "a_rollback_is_a_breach"],
    "P8": [
        "a_dropped_rejection",
        "a_rejection_on_another_branch_holds_at_every_door_until_it_is_answered",
        "a_later_record_holds_only_if_it_asks_for_more",
    ],
    "P9": ["everyone_who_signs_after_a_rejection_is_shown_it", "a_retry_shows_the_tasks_rejection"],
    "P10": [
        "a_release_starts_only_where_main_stood_or_at_approved_work_on_that",
        "a_release_does_not_bring_back_a_looser_policy",
    ],
    "P11": [
        "the_tests_run_on_what_would_land",
        "check_run_takes_no_ones_word_for_the_validators",
        "a_fresh_receipt_spares_the_question_and_a_verdict_on_it_says_so",
    ],
    "P12": ["a_false_policy_fools_the_commit_hook_and_no_door", "a_false_verdict_fools_status_and_no_door"],
    "P13": [
        "nothing_rides_on_an_approval",
        "one_signature_is_not_two",
        "a_delegation_is_bounded_whatever_the_gates_say",
    ],
    "P14": [
        "two_developers_and_one_of_security",
        "a_rename_across_the_border_needs_the_owner",
        "an_approved_edit_does_not_follow_its_file_to_an_owner",
        "random_moves_among_owners_and_a_robot",
    ],
    "P15": ["it_signs_no_other_path_and_never_the_policy", "it_is_no_person_in_a_quorum"],
    "P16": ["every_door_holds_a_signoff_to_the_bounds"],
    "E1": ["only_gitloops_files_and_the_loops_documents_land_unsigned"],
    "E2": ["line_ends_void_no_approval_of_a_document_and_are_fixed_once_it_has_landed"],
    "E3": [
        "exempt_paths_need_no_item_but_the_policy_is_never_exempt",
        "a_landed_item_is_changed_only_under_a_sign_off",
        "owners_outrank_exempt",
        "what_is_inside_and_the_policy_are_guarded",
    ],
    "E4": [
        "the_first_commit_and_the_first_push",
        "code_does_not_ride_on_the_set_up",
        "a_base_that_has_lost_its_policy_takes_nothing_until_it_is_signed_back",
    ],
    "E5": [
        "a_skipped_approval_covers_its_change_once_and_never_the_policy",
        "a_skipped_approval_does_not_stand_for_a_landed_items_documents",
        "a_last_gate_that_is_opt_in_lets_nothing_land_without_a_signature",
        "one_person_may_skip_an_approval_that_is_not_required_and_a_bypass_does_not_ride_on_it",
    ],
    "E6": [
        "a_delegation_covers_only_the_listed_files_of_a_blocking_task",
        "a_delegation_is_not_carried_to_a_file_that_the_plan_did_not_list",
        "the_verdicts_are_the_same_and_the_audit_passes",
    ],
    "E7": ["with_signatures_off_a_record_is_attributed_and_still_binds"],
    "E8": ["warn_mode_says_what_it_would_refuse_everywhere"],
    "E9": ["it_lands_its_paths_alone_whatever_the_quorum"],
    "V1": [
        "the_pages_commands_verify_a_record_and_no_edited_one",
        "a_passkey_is_enrolled_once_and_signs_what_stock_ssh_keygen_verifies",
    ],
    "V2": ["a_list_vouches_for_the_records_that_it_names_and_no_other"],
    "V3": [
        "every_type_of_key_verifies_in_the_process",
        "no_changed_signature_is_accepted_that_ssh_keygen_refuses",
        "no_line_admits_a_signer_whom_ssh_keygen_refuses",
        "a_signature_that_is_good_but_for_its_form_is_left_to_ssh_keygen",
        "what_only_ssh_keygen_reads_still_verifies",
    ],
    "K1": [
        "a_key_with_no_passphrase_takes_the_flag",
        "a_new_key_that_is_given_an_empty_passphrase_is_not_kept",
        "a_key_with_a_passphrase_is_taken_unless_ssh_agent_signs_with_it_unasked",
        "a_clone_takes_a_listed_key_and_does_not_offer_an_unlisted_one",
    ],
    "K2": [
        "a_key_that_signs_with_no_prompt_is_a_warning",
        "a_listed_person_keeps_their_key_until_their_passkey_counts",
    ],
    "K3": ["init_and_doctor_say_when_there_is_no_gate"],
    "K4": ["gits_signing_program_signs_with_gits_arguments_and_never_verifies"],
    "T1": [
        "an_approval_with_no_touch_does_not_land",
        "an_answer_with_no_touch_is_refused_and_the_person_may_try_again",
        "a_command_writes_nothing_that_was_signed_with_no_touch",
    ],
    "T2": [
        "the_key_decides_which_flags_are_needed_whatever_the_signatures_type",
        "no_other_spelling_of_a_signature_hides_its_flags",
    ],
    "T3": ["an_objection_with_no_touch_holds_work_back_and_gains_nothing"],
    "T4": ["with_only_a_passkey_listed_nothing_is_signed_without_the_browser"],
    "R1": [
        "no_attribute_or_setting_changes_the_diff",
        "modes_links_deletions_line_ends_and_hidden_characters_are_shown",
        "a_large_or_binary_file_is_folded_with_its_size_and_a_way_to_read_it",
    ],
    "R2": ["none_of_the_author_s_code_runs_even_where_it_is_checked_out"],
    "R3": ["of_code_that_has_moved_on_only_a_rejection_is_pushed"],
    "S1": ["it_listens_on_each_loopback_address_and_no_other"],
    "S2": ["only_the_page_itself_reaches_a_handler"],
    "S3": [
        "the_page_cannot_be_framed_or_kept_and_may_load_nothing",
        "the_page_shows_what_is_signed_as_text_and_cancel_signs_nothing",
    ],
    "C1": ["a_change_that_is_refused_is_not_run"],
    "C2": [
        "a_signing_command_asks_before_it_runs_the_tests",
        "accepting_a_cycle_asks_before_it_runs_the_validators",
        "a_signing_command_asks_before_it_runs_the_commit_hook",
    ],
    "C3": [
        "a_fresh_receipt_spares_the_question_and_a_verdict_on_it_says_so",
        "a_run_sees_the_commit_and_none_of_gits_variables",
        "a_timeout_ends_the_whole_process_group",
    ],
    "C4": ["a_change_cannot_alter_the_hooks_that_judge_it", "the_hooks_of_a_policy_that_did_not_pass_are_not_run"],
    "C5": ["pre_receive_runs_the_servers_hooks_and_none_from_the_push", "a_push_runs_no_tests"],
    "C6": ["a_reviewer_runs_no_commit_hook", "the_variable_gets_no_commit_past_gitloop"],
    "C7": [
        "the_verdicts_job_runs_none_of_the_changes_code",
        "the_verdicts_job_runs_a_teams_hook_only_once_it_has_landed",
    ],
    "A1": [
        "two_cycles_run_to_the_human_gate_with_a_commit_for_each_stage",
        "a_forge_that_misbehaves_hears_why_and_is_escalated_at_the_cap",
        "an_agent_under_run_cannot_sign_with_the_clones_key",
    ],
    "A2": ["nothing_signs_at_a_persons_stage_although_the_key_is_there", "arguments_stay_data_and_in_this_repository"],
    "J1": ["a_token_reaches_no_program_file_or_message"],
    "J2": [
        "a_policy_cannot_send_the_token_to_a_site_of_its_choosing",
        "a_ref_to_another_site_or_project_reaches_no_server",
    ],
    "G1": ["a_commit_past_the_hook_fails_the_check_and_the_audit"],
    "G2": ["what_git_moves_with_no_commit_hook_is_caught_later"],
    "G3": ["an_edited_local_base_fools_its_clone_and_no_other", "a_false_policy_fools_the_commit_hook_and_no_door"],
    "G4": ["a_merge_after_the_base_moved_on_fails_the_job_on_the_base"],
    "G5": ["a_rejection_counts_once_its_branch_is_fetched"],
    "G6": ["rejected_code_under_another_item_lands_with_its_own_approval"],
    "G7": ["a_removed_key_signs_for_a_release_until_it_is_removed_there_too"],
    "G8": ["a_rejection_that_lapses_with_its_signer_is_pointed_out"],
    "G9": ["a_receipt_that_is_untrue_passes_a_plain_check_and_does_not_land"],
    "G10": ["check_run_takes_no_ones_word_for_the_validators"],
    "G11": ["one_key_under_two_names_is_not_a_quorum", "only_the_named_signers_approve"],
    "G12": ["a_certificate_that_has_expired_vouches_for_its_time_lands_nothing_new_and_still_objects"],
    "G13": ["every_door_refuses_a_recovery_with_one_finding", "a_sole_signer_goes_on_and_the_audit_shows_it"],
}


def test_every_claim_has_tests_that_exist():
    assert re.findall(r"(?m)^\| ([A-Z]\d+) \|", PAGE) == list(CLAIMS)
    sources = (path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    tests = {name for source in sources for name in re.findall(r"(?m)^def test_(\w+)", source)}
    assert {name for names in CLAIMS.values() for name in names} - tests == set()


def test_the_pages_commands_verify_a_record_and_no_edited_one(repo):
    edit(repo, 1)
    item = repo.signoff("Honest")
    assert repo.run("sh", "-ec", BY_HAND).out.count(GOOD) == len(list(repo.path.glob("docs/specs/*/records/*.yaml")))
    repo.replace(next(repo.path.glob(f"docs/specs/{item}/records/*-approve.yaml")), "Honest", "Edited")
    repo.run("sh", "-ec", BY_HAND, code=255)


def test_a_list_vouches_for_the_records_that_it_names_and_no_other(sandbox):
    repo = sandbox.governed(hooks=False)
    items = []
    for number in (1, 2):
        edit(repo, number)
        items.append(repo.signoff("Honest"))
    first, second = (next(repo.path.glob(f"docs/specs/{item}/records/*-approve.yaml")) for item in items)
    texts = [first.read_bytes(), second.read_bytes()]

    def is_believed(signature):
        """For the second record, by gitloop and by hand."""
        Path(f"{second}.sig").write_bytes(signature)
        entries = repo.json("log", items[1])["entries"]
        [trusted] = (entry["trusted"] for entry in entries if entry.get("kind") == "approve")
        assert (repo.run("sh", "-ec", BY_HAND, code=None).code == 0) == trusted
        return trusted

    def together(*records):
        return signature_file(records, sign(str(sandbox.key("alice")), message_for(records)))

    digest = sha256(texts[1]).hexdigest().encode()
    of_others, record_with_digest = together(texts[0], b"another"), texts[0] + b"# " + digest + b"\n"
    assert is_believed(together(*texts))
    assert not is_believed(of_others)
    assert not is_believed(of_others + digest + b"\n")
    assert not is_believed(together(record_with_digest) + record_with_digest)
    second.write_bytes(texts[1].replace(b"Honest", b"Edited"))
    assert not is_believed(together(*texts))


def test_an_agent_under_run_cannot_sign_with_the_clones_key(sandbox):
    signing = 'gitloop approve --yes 2> "$HOME/said"; echo a > a.txt'
    project = BatchRepo.of(sandbox, task("a", does=signing))
    project.start()
    assert "[under-run]" in (project.home / "said").read_text()
    assert not list(project.worktree("a").path.glob("docs/specs/a/records/*-approve.yaml"))
