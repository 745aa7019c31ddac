"""What every front shares: choosing checks, running one, and excusing expected failures."""
