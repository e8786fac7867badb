"""Rule bases: drafts and their edits, frozen versions, consultations and exports."""
