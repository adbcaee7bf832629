package dev.treadle.internal.config;

import java.nio.file.Path;
import java.time.Duration;

/**
 * Where and when the agent saves evidence of trouble.
 *
 * @param threshold how long a delay or a stall must last
 * @param interval the least time between two incidents
 * @param maxBytes the limit on all saved incidents together
 */
public record IncidentOptions(Path directory, Duration threshold, Duration interval, long maxBytes) {}
