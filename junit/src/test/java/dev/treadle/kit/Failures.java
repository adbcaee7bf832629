package dev.treadle.kit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.treadle.junit.ScheduleFailure;
import dev.treadle.junit.ScheduleFailure.Kind;
import org.junit.jupiter.api.function.Executable;

final class Failures {
    private Failures() {}

    static ScheduleFailure expect(Kind kind, Executable test) {
        ScheduleFailure failure = assertThrows(ScheduleFailure.class, test);
        assertThat(failure.kind()).as(failure.getMessage()).isEqualTo(kind);
        return failure;
    }
}
