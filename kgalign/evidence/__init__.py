"""Why a run says what it says, and what to ask a person next. Nothing here waits for torch."""
