package dev.treadle.internal.control;

import dev.treadle.internal.sched.TraceFile;
import java.io.IOException;
import java.time.Duration;

/** Sends the client a recording as it is made. */
final class TraceCommand {
    private TraceCommand() {}

    static void run(Request request) throws IOException {
        Duration length = Duration.ofMillis(request.number("millis", 0));
        try (var _ = TraceFile.start(request.out())) {
            var _ = request.pause(length);
        }
    }
}
