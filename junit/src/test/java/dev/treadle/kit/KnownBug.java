package dev.treadle.kit;

import dev.treadle.junit.ScheduleFailure.Kind;
import java.util.List;
import java.util.stream.Stream;

/** A program with one bug, and its corrected twin. */
interface KnownBug {
    static List<KnownBug> all() {
        return Stream.<KnownBug>concat(Stream.of(Bug.values()), Stream.of(JavaBug.values()))
                .toList();
    }

    /** Returns how the bug shows. */
    Kind kind();

    void run(boolean fixed) throws Exception;
}
