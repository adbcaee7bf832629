package dev.treadle.internal.control;

import dev.treadle.internal.sched.Schedulers;
import java.io.IOException;

/** The commands of the control socket. Each runs on a platform thread of its own, so it needs no P. */
final class Commands {
    private Commands() {}

    /** The client is shown the message of whatever this throws. */
    static void run(String name, Request request) throws IOException {
        Schedulers.startDefaultUnderAgent();
        switch (name) {
            case "ps" -> new Inquiries(request).describe();
            case "schedtrace" -> new Inquiries(request).schedTrace();
            case "dump" -> new Inquiries(request).dump();
            case "leaks" -> new Inquiries(request).leaks();
            case "profile" -> new Inquiries(request).profile();
            case "metrics" -> new Inquiries(request).metrics();
            case "top" -> new Inquiries(request).top();
            case "doctor" -> new Inquiries(request).doctor();
            case "trace" -> TraceCommand.run(request);
            default -> throw new IllegalArgumentException("its version of Treadle has no command " + name);
        }
    }
}
