package dev.treadle.cli.trace;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * What the checker finds in a recording: whether each transition is legal, each P has one M, each G is in one place, and
 * no runnable G is forgotten.
 *
 * @param violations the first 20 breaches of those rules; empty if they held
 * @param events how many events were read
 * @param lostEvents how many could not be checked, because the recorder did not keep up
 * @param warnings what is wrong with the file, such as a missing end
 */
public record Verdict(List<String> violations, long events, long lostEvents, List<String> warnings) {
    /** Copies the lists. */
    public Verdict {
        violations = List.copyOf(violations);
        warnings = List.copyOf(warnings);
    }

    /**
     * Replays a recording of any size.
     *
     * @throws IOException if the file cannot be read, or nothing in it is a whole trace
     */
    public static Verdict of(Path recording) throws IOException {
        Replay replay = new Replay(Window.ALL).run(recording);
        return new Verdict(replay.checker.violations, replay.events, replay.lostEvents, replay.warnings());
    }
}
