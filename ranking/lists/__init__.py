"""What every method shares: questions, filters, scores, top-k selection and answers."""
