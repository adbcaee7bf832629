package dev.treadle.internal.control;

import dev.treadle.internal.sched.LiveSchedulers;
import java.io.IOException;

/** The commands of the control socket. Each runs on a platform thread of its own, so it needs no P. */
final class Commands {
    private Commands() {}

    /** The client is shown the message of whatever this throws. */
    static void run(String name, Request request) throws IOException {
        LiveSchedulers.adopting();
        switch (name) {
            case "ps" -> new DiagnosticCommands(request).describe();
            case "schedtrace" -> new DiagnosticCommands(request).schedTrace();
            case "dump" -> new DiagnosticCommands(request).dump();
            case "leaks" -> new DiagnosticCommands(request).leaks();
            case "profile" -> new DiagnosticCommands(request).profile();
            case "metrics" -> new DiagnosticCommands(request).metrics();
            case "top" -> new DiagnosticCommands(request).top();
            case "doctor" -> new DiagnosticCommands(request).doctor();
            case "trace" -> TraceCommand.run(request);
            default -> throw new IllegalArgumentException("its version of Treadle has no command " + name);
        }
    }
}
