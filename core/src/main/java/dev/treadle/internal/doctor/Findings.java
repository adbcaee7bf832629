package dev.treadle.internal.doctor;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the rules have found so far. They run from the most specific on, and skip what an earlier one has explained. */
final class Findings {
    final List<Problem> problems = new ArrayList<>();
    final List<String> notes = new ArrayList<>();
    /** The goroutines that a finding names already, and that are not to be reported as CPU hogs too. */
    final Set<Long> blamed = new HashSet<>();

    private final Set<@Nullable StackTraceElement> explained = new HashSet<>();

    boolean has(Problem.Cause cause) {
        return problems.stream().anyMatch(problem -> problem.cause() == cause);
    }

    boolean isExplained(@Nullable StackTraceElement site) {
        return explained.contains(site);
    }

    void explain(@Nullable StackTraceElement site) {
        explained.add(site);
    }

    /** Several locks or channels that one line waits for are one finding. */
    void report(Crowd crowd, Problem problem) {
        if (explained.add(crowd.site())) problems.add(problem);
        crowd.observed().forEach(one -> explained.add(one.site()));
    }
}
