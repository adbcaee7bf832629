package dev.treadle.spring;

import dev.treadle.diagnostics.Diagnosis;
import dev.treadle.diagnostics.Diagnostics;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** {@code treadle doctor} as the Actuator endpoint {@code treadledoctor}. It runs no collection. */
@Endpoint(id = "treadledoctor")
public final class DoctorEndpoint {
    private static final int DEFAULT_SECONDS = 3;
    private static final int MOST_SECONDS = 60;

    DoctorEndpoint() {}

    /** Watches for 1 to 60 seconds, by default 3, and returns the diagnosis as JSON. */
    @ReadOperation(produces = "application/json")
    public String json(@Nullable Integer seconds) {
        return NoScheduler.applies() ? NoScheduler.JSON : watch(seconds).toJson();
    }

    /** As {@link #json}, but for people. */
    @ReadOperation(produces = "text/plain;charset=UTF-8")
    public String text(@Nullable Integer seconds) {
        return NoScheduler.applies() ? NoScheduler.TEXT : watch(seconds).toString();
    }

    private static Diagnosis watch(@Nullable Integer given) {
        int seconds = given == null ? DEFAULT_SECONDS : given;
        if (seconds < 1 || seconds > MOST_SECONDS) {
            String problem = "seconds must be from 1 to " + MOST_SECONDS + ", but is " + seconds;
            throw new InvalidEndpointRequestException(problem, problem);
        }
        return Diagnostics.doctor(Duration.ofSeconds(seconds));
    }
}
