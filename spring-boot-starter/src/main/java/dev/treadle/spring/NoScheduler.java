package dev.treadle.spring;

import dev.treadle.diagnostics.Diagnostics;

/** What the endpoints say in a JVM with no scheduler, where Treadle may not even be allowed to look at threads. */
final class NoScheduler {
    static final String TEXT = "Treadle has no scheduler in this JVM. "
            + "That needs -javaagent:treadle.jar and spring.threads.virtual.enabled=true.";
    static final String JSON = "{\"unavailable\":\"" + TEXT + "\"}";

    private NoScheduler() {}

    static boolean applies() {
        return Diagnostics.metrics().maxProcs() == 0;
    }
}
