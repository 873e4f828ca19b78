"""What the final grade needs: excuses, withdrawals and marks from paper."""
