package dev.treadle.cli.trace;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A replayed recording, for tests to look into. */
record Recorded(Replay replay, Analysis analysis, List<Step> steps, List<Region> regions) {
    /** Made by the first release, from {@code examples/Shop.java}. Never replace it: add another beside it. */
    static final Path VERSION_1 = Path.of("src/test/resources/dev/treadle/cli/trace/version-1.jfr");

    /** Made from {@link Programs}' {@code policy}, under which each of the policy's delays occurs. Never replace it either. */
    static final Path VERSION_2 = VERSION_1.resolveSibling("version-2.jfr");

    /**
     * Has the causes and lines that the others lack. It is of plain virtual threads and executors, whose loops are detached
     * for short work and for each other.
     */
    static final Path CAUSES = VERSION_1.resolveSibling("causes.jfr");

    static Recorded of(Path file) throws IOException {
        return of(file, Window.ALL);
    }

    static Recorded of(Path file, Window window) throws IOException {
        var analysis = new Analysis();
        List<Step> steps = new ArrayList<>();
        List<Region> regions = new ArrayList<>();
        var collector = new Step.Listener() {
            @Override
            public void step(Step step) {
                steps.add(step);
            }

            @Override
            public void region(Region region) {
                regions.add(region);
            }
        };
        Replay replay = new Replay(window, analysis, collector).run(file);
        analysis.finish();
        return new Recorded(replay, analysis, steps, regions);
    }

    /** Also asserts that it is complete, lost nothing and broke no rule. */
    static Recorded sound(Path file) throws IOException {
        Recorded recorded = of(file);
        assertThat(recorded.replay.checker.violations).isEmpty();
        assertThat(recorded.replay.recording.warnings).isEmpty();
        assertThat(recorded.replay.lostEvents).isZero();
        return recorded;
    }

    String summary() {
        return String.join("\n", new Summary(replay, analysis).lines());
    }

    Account group(String name) {
        assertThat(analysis.groups).containsKey(name);
        return analysis.groups.get(name);
    }

    long blocked(Account account, String reason) {
        return replay.world.states.stream()
                .filter(state -> state.name().equals(reason))
                .mapToLong(account.times::in)
                .sum();
    }

    List<Step> steps(Step.Action action, long goroutine) {
        return steps.stream()
                .filter(step -> step.action() == action
                        && step.change() != null
                        && step.change().goroutine().id == goroutine)
                .toList();
    }
}
