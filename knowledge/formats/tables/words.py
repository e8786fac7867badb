"""What people write for “unknown”, “yes”, “no” and “no diagnosis”, as `fold` gives it."""

# These never name an answer.
NON_ANSWERS = frozenset(
    {"?", "??", ".", "#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {"nan", "\\n", "<na>"}
)
# Among numbers these are unknown too, but each could be a real choice.
UNKNOWN_WORDS = NON_ANSWERS | {
    *("-", "--", "–", "—", "na", "n/a", "n.a", "nd", "n.d", "k.a", "null", "none", "nil"),
    *("unknown", "unk", "missing", "not done", "not known", "not available", "not measured"),
}
YES = frozenset({"yes", "y", "true", "t", "1", "ja", "j", "oui", "sí", "si", "wahr", "checked"})
NO = frozenset({"no", "n", "false", "f", "0", "nein", "non", "falsch", "unchecked"})
PRESENT = YES | {"positive", "pos", "present", "+", "x", "✓"}
ABSENT = NO | {"negative", "neg", "absent", "-"}
NO_DIAGNOSIS = frozenset({"none", "neg", "negative", "no", "nil", "-", "–", "keine", "aucun"})
