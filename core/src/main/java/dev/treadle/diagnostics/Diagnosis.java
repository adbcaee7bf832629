package dev.treadle.diagnostics;

import dev.treadle.internal.doctor.Verdict;
import java.util.List;

/** What {@link Diagnostics#doctor} says. */
public final class Diagnosis implements Report {
    private final Verdict verdict;

    Diagnosis(Verdict verdict) {
        this.verdict = verdict;
    }

    /** Returns what is wrong, worst first; nothing for a healthy program. */
    public List<Finding> findings() {
        return verdict.findings().stream().map(Finding::new).toList();
    }

    @Override
    public String toJson() {
        return verdict.json().toString();
    }

    @Override
    public String toString() {
        return verdict.text();
    }
}
